const LINES_SHOWN = 8;
const CLASSES = { "caused by:": "cause", "reproduce:": "command" };

// A line without a label belongs to the one before.
function fieldsOf(group) {
  const fields = [];
  for (const [label, text] of group.lines) {
    if (label) fields.push({ label, texts: [] });
    fields.at(-1).texts.push(text);
  }
  return fields;
}

function showField({ label, texts }) {
  const shown = label === "also changed:" ? 0 : LINES_SHOWN;
  const rest = texts.slice(shown);
  const more = rest.length > 0 && element(
    "details", "", element("summary", "faint", `${formatCount(rest.length)} more`), rest.join("\n"));
  return [
    element("dt", "", label.replace(":", "")),
    element("dd", CLASSES[label], texts.slice(0, shown).join("\n"), more),
  ];
}

function showGroup(group) {
  const heading = element("h2", "", group.test, element("span", "faint", group.verdict), group.culprits);
  return element(
    "section", `card ${group.kind}`,
    element("div", "bar", element("span", "badge", group.kind.replace("_", " ")), heading),
    element("dl", "", ...fieldsOf(group).flatMap(showField)));
}

const cards = data.groups.map(showGroup);
const [tone, verdict] = cards.length > 0 ? ["failed", "findings"]
  : data.complete ? ["passed", "clean"] : ["not_run", "incomplete"];
byId("verdict").classList.add(tone);
byId("verdict").textContent = verdict;
byId("heading").textContent = data.title;
byId("facts").textContent = counted(data.trials, "trial");
byId("notices").textContent = data.notices.join("\n");
cards.forEach((card) => byId("groups").append(card));
byId("search").hidden = cards.length < 2;
byId("search").addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const card of cards) card.hidden = !card.textContent.toLowerCase().includes(wanted);
});
