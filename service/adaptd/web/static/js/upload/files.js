// Turns what the user dropped or picked into a list of `{ path, file }`.

const asPromise = (start) => new Promise((resolve, reject) => start(resolve, reject));

async function childrenOf(folder) {
  const reader = folder.createReader();
  const children = [];
  // A reader hands out about a hundred entries a call, and an empty batch at the end.
  for (;;) {
    const batch = await asPromise(reader.readEntries.bind(reader));
    if (batch.length === 0) return children;
    children.push(...batch);
  }
}

async function filesUnder(entry) {
  if (entry.isDirectory) return filesOfEntries(await childrenOf(entry));
  return [{ path: entry.fullPath.slice(1), file: await asPromise(entry.file.bind(entry)) }];
}

const filesOfEntries = async (entries) => (await Promise.all(entries.map(filesUnder))).flat();

/** Call this during the drop event: afterwards the browser withholds the entries. */
export const droppedFiles = (transfer) =>
  filesOfEntries([...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean));

export const pickedFiles = (input) =>
  [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

/** Browsers list a folder in no fixed order, and predictions come back in upload order. */
export function inPathOrder(files) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return files.toSorted((a, b) => compare(a.path, b.path));
}
