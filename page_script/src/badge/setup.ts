/** A share's URL and each host's set-up, to copy. The badge and the pair page both show it. */

import { button, element, note, row } from "./dom.ts";
import { type Setup, setups } from "./hosts.ts";
import { say } from "./words.ts";

export function setupView(url: string, name: string): HTMLElement {
  const choices: Setup[] = [
    {
      host: "MCP URL",
      en: "Add this to your AI app as a connector or MCP server.",
      zh: "在你的 AI 应用中将它添加为连接器或 MCP 服务器。",
      text: url,
    },
    ...setups(url, name),
  ];
  const picker = element(
    "select",
    { "aria-label": say("Host", "客户端") },
    ...choices.map(({ host }) => new Option(host)),
  );
  const where = note();
  const box = element("textarea", { readonly: "", rows: 4, "aria-label": say("Set-up", "配置") });
  const copy = button(
    "",
    () => {
      // Unlike navigator.clipboard, this works on plain http. If it fails, the text is left selected.
      box.select();
      if (!document.execCommand("copy")) return;
      copy.textContent = say("Copied", "已复制");
      box.selectionEnd = 0;
      copy.focus();
    },
    "main",
  );
  const show = () => {
    const { en, zh, text } = choices[picker.selectedIndex] as Setup;
    where.textContent = say(`${en} Keep it secret, like a password.`, `${zh}请像密码一样保密。`);
    box.value = text;
    copy.textContent = say("Copy", "复制");
  };
  picker.onchange = show;
  show();
  return element("div", {}, row(picker, copy), box, where);
}
