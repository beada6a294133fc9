// Colours the comments and keywords of the source, a line at a time.
(() => {
  const keywords = "auto bool break case class const constexpr continue else extern for if inline namespace " +
    "private public return static struct switch template typename using void while";
  const token = new RegExp(`("[^"]*"|//.*|/\\*.*?\\*/|^\\s*#\\w+|\\b__\\w+__|\\b(?:${keywords.replaceAll(" ", "|")})\\b)`);
  for (const code of document.querySelectorAll(".source code")) {
    code.replaceChildren(...code.textContent.split(token).map((text, index) => {
      if (index % 2 === 0 || text.startsWith('"')) return text;
      const className = text.startsWith("/") ? "comment" : "keyword";
      return Object.assign(document.createElement("span"), { className, textContent: text });
    }));
  }
})();
