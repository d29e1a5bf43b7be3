// Adds the tips, zoom and buttons to a page, which can be read without them.

const copyButtonOf = oneEach((code) => {
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
      copy.textContent = "Copied";
    } catch {
      // A page served over plain HTTP, or in a frame, has no clipboard.
      getSelection()?.selectAllChildren(code);
      copy.textContent = "Selected";
    }
    setTimeout(() => (copy.textContent = "Copy"), 3000);
  });
  copy.ariaLive = "polite";
  code.after(copy);
  return copy;
});

/** A live page calls it again after each update. */
function enhance() {
  for (const scroll of all(document, ".scroll")) tableOf(scroll).refresh();
  for (const code of all(document, "pre")) copyButtonOf(code);
  for (const chart of chartsIn(document)) chart.refresh();
  for (const card of all(document, ".timeline")) timelineOf(card).refresh();
}

enhance();
