// Unsent work, kept in this browser for its author, so that a reload or a new sign-in loses none of it.
const PREFIX = "stopfirst.draft.";
const FORMAT = 1;
const KEPT_MS = 24 * 60 * 60 * 1000;
const NOT_WORK = ["csrfmiddlewaretoken", "selected", "to", "to_queue"];
const NOTES = ["note", "hand_note", "move_note"];

const keyOf = (person, draftId) => `${PREFIX}${person}.${draftId}`;

function read(key) {
  try {
    const draft = JSON.parse(localStorage.getItem(key));
    if (draft?.format === FORMAT && Date.now() - draft.at < KEPT_MS) return draft.fields;
  } catch {
    // A damaged draft is dropped like an old one.
  }
  localStorage.removeItem(key);
  return null;
}

export const loadDraft = ({ dataset }) => read(keyOf(dataset.person, dataset.draftId));
export const forgetDraft = (person, draftId) => localStorage.removeItem(keyOf(person, draftId));

function store(key, fields) {
  if (fields.every(([name]) => name === "cycle")) return localStorage.removeItem(key);
  try {
    localStorage.setItem(key, JSON.stringify({ format: FORMAT, at: Date.now(), fields }));
  } catch {
    stopfirst.notify("This browser has no room for your draft, so a reload would lose it.", "warning");
  }
}

export function saveDraft(form) {
  const fields = [...new FormData(form)].filter(([name, value]) => !NOT_WORK.includes(name) && !["", "[]", "{}"].includes(value));
  store(keyOf(form.dataset.person, form.dataset.draftId), fields);
}

/** The notes went to a colleague with the case. The rest of the draft stays. */
export function forgetNotes(person, draftId) {
  const key = keyOf(person, draftId);
  store(key, (read(key) ?? []).filter(([name]) => !NOTES.includes(name)));
}

for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) read(key);
