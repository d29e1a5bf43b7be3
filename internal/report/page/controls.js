// The controls that steer a run.

const TOKEN = new URLSearchParams(location.search).get("token") ?? "";

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
const callAPI = async (path, options) =>
  fetch(`api/${path}`, { ...options, headers: { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" } });

/**
 * @param {string} path
 * @param {{bots?: number, network?: string}} [change]
 * @returns {Promise<string>} Why it was refused, or nothing.
 */
async function post(path, change) {
  try {
    const response = await callAPI(path, { method: "POST", body: JSON.stringify(change) });
    const answer = await response.text();
    return response.ok ? "" : JSON.parse(answer).error;
  } catch {
    return "The run does not answer.";
  }
}

/**
 * Sends what differs from the group's settings, and leaves a refused value to be mended.
 * @param {HTMLFormElement} form
 */
async function steer(form) {
  const [bots, network] = form.querySelectorAll("input");
  const [outcome] = all(form, "output");
  const [count, name] = [bots.value, network.value];
  const change = { bots: count === bots.defaultValue ? undefined : bots.valueAsNumber, network: name.trim() || undefined };
  const tell = (/** @type {string} */ words, tone = "") => Object.assign(outcome, { textContent: words, className: `detail ${tone}` });
  if (change.bots === undefined && !change.network) {
    tell("Change the bots or name a network first.");
    return;
  }
  tell("Sending…");
  const refusal = await post(`groups/${encodeURIComponent(form.dataset.key ?? "")}`, change);
  if (refusal) {
    tell(refusal, "fail");
    return;
  }
  if (change.bots !== undefined) bots.defaultValue = count;
  // Once reset, the field follows the run again. Whatever was typed meanwhile stays.
  if (bots.value === count && network.value === name) form.reset();
  tell("Applied.", "pass");
}

function confirmStop() {
  const dialog = Object.assign(document.createElement("dialog"), { className: "card", ariaLabel: "Stop the run?" });
  const outcome = Object.assign(element("p", ""), { role: "status" });
  outcome.append("It ends now, and this page becomes its report. A run that was stopped may fail, but never pass.");
  const confirm = button("Stop it", async () => {
    const refusal = await post("stop");
    if (refusal) outcome.replaceChildren(refusal);
    else dialog.close();
  });
  confirm.className = "fail";
  dialog.append(element("h2", "", "Stop the run?"), outcome, element("div", "tools", button("Keep running", () => dialog.close()), confirm));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target instanceof HTMLFormElement) steer(event.target);
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement) target.form?.querySelector("output")?.replaceChildren();
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  if (target.matches(".stop")) confirmStop();
  const bots = target.form?.querySelector("input");
  if (!bots || !target.dataset.scale) return;
  bots.valueAsNumber = Math.max(Math.round(Number(bots.value || bots.defaultValue) * Number(target.dataset.scale)), 1);
  target.form?.requestSubmit();
});
