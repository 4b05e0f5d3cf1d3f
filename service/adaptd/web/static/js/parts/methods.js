import { get } from "../api.js";
import { words } from "../format.js";

/** Resolves to a function from a method's name to its title. */
export async function methodTitles() {
  const { items } = await get("methods");
  // `auto` has candidates of its own, which are not in the catalog.
  return (name) => items.find((method) => method.name === name)?.title ?? words(name);
}
