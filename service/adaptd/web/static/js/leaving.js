// Closing or reloading the tab asks first while work that it alone holds is unfinished.

const unfinished = new Set();

addEventListener("beforeunload", (event) => {
  if (unfinished.size > 0) event.preventDefault();
});

export function warnOnLeaving(work, isUnfinished) {
  if (isUnfinished) unfinished.add(work);
  else unfinished.delete(work);
}
