"use strict";

function sourceLine(tag, share, number, text, remark) {
  const heat = share ? `background: rgb(249 115 22 / ${0.08 + 0.5 * Math.sqrt(share)})` : "";
  return element(tag, {class: "source", style: heat},
    element("span", {}, share ? percentText(100 * share) : ""), quiet(number), element("code", {}, text), quiet(remark));
}

// A line with samples opens to show its instructions.
function hotLine(line, total) {
  const number = String(line.number ?? "");
  if (!line.instructions) return sourceLine("div", 0, number, line.text);
  const instructions = line.instructions.map((each) =>
    sourceLine("div", each.weight / total, "", `    ${each.offset}  ${each.text}`));
  return element("details", line.number ? {} : {open: ""},
    sourceLine("summary", line.weight / total, number, line.text ?? "(instructions without a source line)", line.stalls),
    instructions);
}

function showHotSource(section, functions) {
  section.hidden = functions.length === 0;
  for (const [place, {name, unit, weight, total, lines}] of functions.entries()) {
    const body = lines.flatMap((line, index) => {
      const before = lines[index - 1];
      const follows = before?.file === line.file && before?.number + 1 === line.number;
      return [line.file && !follows && element("div", {class: "file quiet"}, `${line.file}:${line.number}`), hotLine(line, total)];
    });
    section.append(element("details", {class: "card function", ...(place < 3 && {open: ""})},
      element("summary", {}, name, " ", quiet(`${percentText((100 * weight) / total)} of ${countText(total)} ${unit}`)), body));
  }
}
