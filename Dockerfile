# One image serves the API and the worker. The tests run on this Python and this Debian.
FROM python:3.14-slim-bookworm

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src

# PyTorch's CPU build. compose.gpu.yaml names PyPI, whose build brings 4 GB of CUDA libraries.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu

# The dependencies are large: give them a layer that a change to the code leaves alone.
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
    && pip install --constraint constraints.txt --no-deps --index-url "$TORCH_INDEX" torch torchvision \
    && pip install --constraint constraints.txt --requirement requirements.txt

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
