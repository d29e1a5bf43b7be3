// Follows a run. The server sends whole documents down one response, and last the report.
// A browser slows a hidden tab's timers, so a page that polled would miss that.

const DOCUMENT_END = "</html>";
const RETRY_MS = 2000;
const SILENCE_MS = 20000;

const mirrors = new Map(["header", "main", "footer"].map((part) => [part, new Mirror(all(document, part)[0])]));
const notice = element("div", "");
document.body.append(Object.assign(element("div", "", notice), { role: "alert" }));

/**
 * @param {string} words None takes the notice away.
 * @param {string} [tone]
 * @param {...HTMLElement} buttons
 */
function announce(words, tone, ...buttons) {
  // Put there again, it would be spoken again.
  if (words === notice.textContent) return;
  notice.className = words && `notice card ${tone}`;
  notice.replaceChildren(element("span", "", words), ...buttons);
}

/** @param {string} words */
function warnStale(words) {
  announce(words, "invalid");
  document.body.classList.add("stale");
  document.title = "not connected · loadbot";
}

/**
 * @param {string} html
 * @returns {boolean} Whether the run goes on.
 */
function showDocument(html) {
  const sent = new DOMParser().parseFromString(html, "text/html");
  const running = sent.querySelector(".running") !== null;
  document.title = sent.title;
  document.body.classList.remove("stale");
  for (const [part, mirror] of mirrors) mirror.patch(all(sent, part)[0]);
  enhance();
  return running;
}

/**
 * Nothing serves the page any more, so it could not be loaded again.
 * @param {string} html
 */
function offerReport(html) {
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  const save = button("Save it", () => Object.assign(document.createElement("a"), { href, download: "report.html" }).click());
  document.querySelector("dialog")?.close();
  announce("The run has ended, and this is its report. It cannot be reloaded.", "blue", save, button("×", () => announce(""), "Close"));
}

/**
 * Gives the newest of the documents that have come whole, each time that there is one.
 * @param {ReadableStream<BufferSource>} body
 * @returns {AsyncGenerator<string>}
 */
async function* documentsIn(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const documents = (rest + chunk.value).split(DOCUMENT_END);
    rest = documents.pop() ?? "";
    if (documents.length > 0) yield documents.at(-1)?.trimStart() + DOCUMENT_END;
  }
}

/** @returns {Promise<boolean>} Whether there is nothing more to ask for. */
async function listen() {
  const response = await callAPI("page");
  if (response.status === 401) {
    warnStale("The token in this address is wrong or missing. Open the whole address that loadbot printed for this run.");
    return true;
  }
  if (!response.ok || !response.body) return false;
  let silence = 0;
  try {
    for await (const html of documentsIn(response.body)) {
      clearTimeout(silence);
      if (!showDocument(html)) {
        offerReport(html);
        return true;
      }
      announce("");
      silence = setTimeout(() => warnStale("The run has sent nothing for a while, so these figures are old."), SILENCE_MS);
    }
  } finally {
    clearTimeout(silence);
  }
  return false;
}

async function follow() {
  while (!(await listen().catch(() => false))) {
    warnStale("The run is gone, or cannot be reached. These are the last figures that it sent, and the page keeps trying. With --out, its folder has the result.");
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

follow();
