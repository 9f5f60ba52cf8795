// The report's data, and helpers for the other scripts. Text from the data enters the page only as text nodes.
"use strict";

const byId = id => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const collections = report.collections.map(([name, folder, command]) => ({name, folder, command}));
const editSizes = new Map();

// In order of importance, which is also the order of their details.
const contexts = report.contexts.slice(1).map((values, place) => {
  const context = {place};
  report.contexts[0].forEach((name, i) => context[name] = values[i]);
  context.id = (collections.length > 1 ? `${context.collection + 1}/` : "") + context.context;
  context.kind = context.change ?? context.status;
  context.percent = context.bytes === null || !context.base ? null : 100 * context.bytes / context.base;
  if (context.edit)
    editSizes.set(context.edit, (editSizes.get(context.edit) ?? 0) + 1);
  return context;
});

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className)
    made.className = className;
  made.append(...children);
  return made;
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), {type: "button", onclick});
}

const numbers = new Intl.NumberFormat("en-US");
const counted = number => number === null ? "" : numbers.format(number);
const signed = number => (number > 0 ? "+" : "") + counted(number);
const tone = change => change < 0 ? "good" : change > 0 ? "bad" : "";

// The chunks come after this script, so that the table works while they load.
const chunks = new Promise(resolve => addEventListener("DOMContentLoaded",
  () => resolve([...document.querySelectorAll("script[data-first]")])));
let inflated = {chunk: null};

async function inflate(chunk) {
  const bytes = Uint8Array.from(atob(chunk.textContent), character => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).text()).split("\f");
}

// Lines of fields, as diff/report/attachments.h describes them; null where the page had no room for them.
async function detailsOf(context) {
  const chunk = (await chunks).find(chunk => context.place < Number(chunk.dataset.end));
  if (!chunk)
    return null;
  if (inflated.chunk !== chunk)
    inflated = {chunk, texts: inflate(chunk)};
  const text = (await inflated.texts)[context.place - Number(chunk.dataset.first)];
  return text.split("\n").filter(line => line).map(line => line.split("\t"));
}
