# One image serves the API and the worker. PyPI's torch brings its own CUDA libraries, so the
# same image uses a GPU when the container is given one.
FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src

# The dependencies are gigabytes: give them a layer that a change to the code leaves alone.
COPY pyproject.toml ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
    && pip install -r requirements.txt

COPY README.md ./
COPY migrations migrations
COPY service service
COPY worker worker
RUN pip install --no-deps . \
    && useradd --create-home --uid 10001 adaptd \
    && install -d -o adaptd -g adaptd /data /cache

USER adaptd
WORKDIR /data
ENV ADAPTD_DATA_DIR=/data ADAPTD_CACHE_DIR=/cache/adaptd HF_HOME=/cache/huggingface
EXPOSE 8000
# Listening beyond loopback needs ADAPTD_API_KEY.
CMD ["adaptd", "serve", "--host", "0.0.0.0"]
