// Says so when the shell has ended. Flet would show "Working…" for ever, and a new shell has another address.

const WORDS = {
  en: ["Pagewire has closed", "Agents cannot reach your apps now. Start Pagewire again, and close this tab."],
  zh: ["Pagewire 已关闭", "智能体现在无法访问你的应用。请重新启动 Pagewire，并关闭此标签页。"],
};

const notice = document.createElement("dialog");
notice.style.cssText = `width: 100%; height: 100%; max-width: none; max-height: none; box-sizing: border-box; border: 0;
  align-content: center; text-align: center; font: 16px system-ui, sans-serif; color-scheme: light dark; outline: 0`;

function show() {
  const [title, text] = WORDS[document.documentElement.lang.slice(0, 2)] ?? WORDS.en;
  const element = (name, textContent) => Object.assign(document.createElement(name), { textContent });
  notice.replaceChildren(element("h2", title), element("p", text));
  document.body.append(notice);
  notice.showModal();
  document.title = title;
}

// A socket also closes while a computer sleeps, so only one that cannot be opened again means the end.
function watch() {
  const socket = new WebSocket(new URL("alive", document.baseURI.replace("http", "ws")));
  socket.onclose = show;
  socket.onopen = () => {
    socket.onclose = watch;
  };
}

watch();
