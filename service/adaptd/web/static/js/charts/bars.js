import { fill, html } from "../dom.js";
import { cssPercent, number } from "../format.js";

const { button, div, li, span, ul } = html;

function barRow({ label, bars }, largest) {
  const bar = ({ value, text, tone, name }) =>
    div(
      { class: `bar ${tone}` },
      div(span({ style: { width: cssPercent(value / largest) } })),
      span(name && span({ class: "visually-hidden" }, `${name} `), text),
    );
  return li(span({ class: "bar-label" }, label), div(bars.map(bar)));
}

/** Horizontal bars for rows of `{ label, bars: [{ value, text, tone, name }] }`. */
export function barChart(rows, { full, firstRows = 10 } = {}) {
  const largest = full ?? Math.max(...rows.flatMap((row) => row.bars.map((bar) => bar.value)));
  const draw = (shown) => shown.map((row) => barRow(row, largest));
  const list = ul({ class: "bars", tabindex: -1 }, draw(rows.slice(0, firstRows)));
  const showAll = (event) => {
    fill(list, draw(rows)).focus({ preventScroll: true });
    event.target.remove();
  };
  return [
    list,
    rows.length > firstRows &&
      button({ type: "button", onclick: showAll }, `Show all ${number(rows.length)}`),
  ];
}
