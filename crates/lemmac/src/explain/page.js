// An instruction is followed by its origin, the place in the input that it came from. An argument has none, and is
// followed by its name.
const VALUE = /(%"[^"]*"|%[-\w$.]+|\bv\d+\b)/;

for (const line of document.querySelectorAll(".line")) {
  const parts = line.textContent.split(VALUE).map((text, index) =>
    index % 2 ? Object.assign(document.createElement("span"), { className: "value", textContent: text }) : text);
  line.replaceChildren(...parts);
}

const definedBy = (line) => (/^\s+(%"[^"]*"|\S+?)(:r\d+)? = /.exec(line.textContent) ?? [])[1];

document.querySelector("main").addEventListener("click", ({ target }) => {
  const name = target.matches(".value") ? target.textContent : undefined;
  const lines = [...(target.closest("section")?.querySelectorAll(".line") ?? [])];
  const clicked = name ? lines.find((line) => definedBy(line) === name) : target.closest("[data-origin]");
  const origin = clicked?.dataset.origin;
  for (const section of document.querySelectorAll("section")) {
    const names = new Set(origin ? [] : [name]);
    for (const item of section.querySelectorAll("[data-origin]")) {
      if (item.classList.toggle("followed", item.dataset.origin === origin)) names.add(definedBy(item));
    }
    for (const value of section.querySelectorAll(".value")) {
      value.classList.toggle("followed", names.has(value.textContent));
    }
    const first = section.querySelector(".line.followed");
    if (first && !section.contains(target)) {
      section.scrollTop = first.offsetTop - section.offsetTop - section.clientHeight / 3;
    }
  }
});
