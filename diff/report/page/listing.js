// One context: its facts, and its two listings side by side.

const KEPT_AROUND_CHANGES = 3, ROWS_AT_ONCE = 600, MAX_MARKED_WORDS = 200, UNFOLDED_SHARE = 0.1;
const listing = {lines: [], whole: false, context: null, hottest: [0, 0]};

const isChange = line => line !== undefined && "~-+".includes(line[0]);

// For each of two lists of words, which are in their longest common subsequence.
function commonWords(a, b) {
  const lengths = Array.from({length: a.length + 1}, () => new Uint16Array(b.length + 1));
  for (let i = a.length; i--;)
    for (let j = b.length; j--;)
      lengths[i][j] = a[i] === b[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
  const common = [[], []];
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    if (a[i] === b[j])
      common[0][i++] = common[1][j++] = true;
    else if (lengths[i + 1][j] >= lengths[i][j + 1])
      i++;
    else
      j++;
  }
  return common;
}

// Both texts, with the operands that differ marked.
function markedTexts(texts) {
  const words = texts.map(text => text.match(/\w+|\s+|[^]/gu) ?? []);
  if (words.some(list => list.length > MAX_MARKED_WORDS))
    return texts.map(text => [text]);
  const common = commonWords(...words);
  return words.map((list, side) =>
    list.map((word, i) => common[side][i] || !word.trim() ? word : element("mark", "", word)));
}

// A row's samples, and how often the branch stacks saw it run.
const samplesAndRuns = line => [Number(line[9] ?? 0), Number(line[10] ?? 0)];
const shareOfHottest = line => Math.max(...samplesAndRuns(line).map((count, i) => count && count / listing.hottest[i]));

function samplesCell(line) {
  const [samples, runs] = samplesAndRuns(line);
  const made = element("span", "heat", samples ? counted(samples) : runs ? `\u00d7${counted(runs)}` : "");
  if (samples || runs) {
    made.style.setProperty("--heat", 0.12 + 0.68 * shareOfHottest(line));
    made.title = `${counted(samples)} samples` + (runs ? `, ${counted(runs)} runs` : "");
  }
  return made;
}

function half([offset, label, , note], text, className, line) {
  if (!offset)
    return element("div", "half absent");
  return element("div", `half ${className}`, ...listing.hottest.some(Boolean) ? [samplesCell(line)] : [],
    element("span", "offset", offset.padStart(4, "0")),
    element("span", "label", label && `${label}:`),
    element("span", "", ...text, note && element("span", "note", `  ; ${note}`)));
}

function pair(line) {
  const [mark, ...fields] = line;
  const sides = [fields.slice(0, 4), fields.slice(4, 8)];
  const plain = [sides[0][2], sides[1][2] || sides[0][2]];
  const texts = mark === "~" ? markedTexts(plain) : plain.map(text => [text]);
  return element("div", "pair",
    ...["removed", "added"].map((className, side) =>
      half(sides[side], texts[side], mark === "=" ? "" : className, line)));
}

function lineElement(i) {
  const line = listing.lines[i], [mark, text] = line;
  if (mark === "#")
    return element("div", "heading", text);
  if (mark === "|")
    return element("div", {"-": "removed", "+": "added"}[text[0]], text);
  if (mark === ".")
    return element("div", "fold", `${counted(Number(text))} unchanged lines, which are in the .dasm files`);
  const made = pair(line);
  made.classList.toggle("change", isChange(line) && !isChange(listing.lines[i - 1]));
  return made;
}

function isFoldable(i) {
  return listing.lines[i][0] === "=" &&
    !listing.lines.slice(Math.max(0, i - KEPT_AROUND_CHANGES), i + KEPT_AROUND_CHANGES + 1)
      .some(line => isChange(line) || shareOfHottest(line) >= UNFOLDED_SHARE);
}

function fold(className, text, from, to, folded) {
  const made = button(`fold ${className}`, () => made.replaceWith(...lineElements(from, to, folded)), text);
  return made;
}

// A long listing is shown in parts, each of which appears when the reader comes near it.
const nearing = new IntersectionObserver(entries => entries.forEach(entry => {
  if (entry.isIntersecting || !entry.target.isConnected)
    nearing.unobserve(entry.target);
  if (entry.isIntersecting)
    entry.target.click();
}));

function lineElements(from, to, folded) {
  const made = [];
  let i = from;
  while (i < to && made.length < ROWS_AT_ONCE) {
    let end = i;
    while (folded && end < to && isFoldable(end))
      end++;
    made.push(end > i + 1 ? fold("", `${counted(end - i)} unchanged lines`, i, end, false) : lineElement(i));
    i = Math.max(end, i + 1);
  }
  if (i < to) {
    made.push(fold("more", `${counted(to - i)} more lines`, i, to, folded));
    nearing.observe(made.at(-1));
  }
  return made;
}

function drawListing() {
  const context = listing.context;
  byId("listing").replaceChildren(...lineElements(0, listing.lines.length, !listing.whole),
    element("div", "heading", "To repeat this"),
    element("div", "command", collections[context.collection].command.replace(" -", ` -c ${context.context} -`)));
  byId("listing").scrollTop = 0;
  byId("listing").dataset.context = context.id;
}

function toggleWhole() {
  listing.whole = !listing.whole;
  if (listing.context)
    drawListing();
}

function stepChange(step) {
  const pane = byId("listing"), current = pane.querySelector(".current");
  let changes = [...pane.querySelectorAll(".change")];
  if (step > 0 && current === changes.at(-1)) {
    pane.querySelectorAll(".more").forEach(more => more.click());
    changes = [...pane.querySelectorAll(".change")];
  }
  const next = changes[changes.indexOf(current) + step];
  if (!next)
    return;
  current?.classList.remove("current");
  next.classList.add("current");
  pane.scrollTop = next.offsetTop - pane.clientHeight / 4;
}

function showFindings() {
  const pane = byId("listing");
  for (let more; (more = pane.querySelector(".more"));)
    more.click();
  pane.scrollTop = [...pane.querySelectorAll(".heading")].find(made => made.textContent === "Debug findings")?.offsetTop;
}

const link = (href, text) => Object.assign(element("a", "", text), {href});

function factsOf(context) {
  const facts = [link(`#${context.id}`, `Context ${context.id}`), element("span", "", context.tier)];
  if (context.samples)
    facts.push(element("span", "", `${counted(context.samples)} samples` + (!context.edit ? "" : context.onChanges === null ?
      "; neither side has the code that ran, so instruction heat is unknown" :
      `, ${counted(context.onChanges)} on changed instructions`)));
  if (context.findings)
    facts.push(button("", showFindings, `Debug findings: ${counted(context.findings)}`));
  if (context.bytes === null)
    return facts;
  const file = `${collections[context.collection].folder}${context.context}.dasm`, alike = editSizes.get(context.edit);
  const sizes = `${counted(context.base)} \u2192 ${counted(context.base + context.bytes)} bytes`;
  facts.push(element("span", tone(context.bytes), sizes), element("span", "", `Differs in: ${context.reasons}`));
  if (context.instructions !== null)
    facts.push(link(`base/${file}`, "base.dasm"), link(`diff/${file}`, "diff.dasm"), button("", toggleWhole, "All lines"));
  if (alike > 1)
    facts.push(button("", () => filterByEdit(context), `${counted(alike)} methods have this edit`));
  return facts;
}

async function showContext(context) {
  listing.context = context;
  byId("method").hidden = !context;
  if (!context)
    return;
  const lines = context.bytes === null && (context.failure || !context.findings) ?
    [["#", context.kind], ["|", ` ${context.failure ?? ""}`]] : [];
  const details = context.bytes === null && !context.findings ? [] :
    await detailsOf(context) ?? [["|", "This page had no room for this listing. The .dasm files have it."]];
  if (listing.context !== context)
    return;
  listing.lines = lines.concat(details);
  listing.hottest = [0, 1].map(i => details.reduce((most, line) => Math.max(most, samplesAndRuns(line)[i]), 0));
  byId("name").textContent = context.name;
  byId("facts").replaceChildren(...factsOf(context));
  drawListing();
}
