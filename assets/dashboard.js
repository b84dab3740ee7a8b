// Follows the Control UI's theme and the reader's time zone. The page works without it.

const COLOURS = ["surface", "card", "text", "muted", "border"];
const { style } = document.documentElement;

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.type !== "openclaw:widget-theme") return;
  style.colorScheme = data.mode;
  for (const name of COLOURS) style.setProperty(`--${name}`, data.tokens[name] ?? "");
});

const local = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
for (const time of document.querySelectorAll("time")) {
  time.textContent = local.format(new Date(time.dateTime));
}

for (const selector of ['.originals [aria-current="true"]', "#original mark"]) {
  const element = document.querySelector(selector);
  element?.parentElement.scrollTo(0, element.offsetTop - element.parentElement.clientHeight / 2);
}
