/** Go to a page, or draw it afresh when it is the current one. */
export function show(fragment = location.hash) {
  if (fragment === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = fragment;
}
