// What the page says while chat cannot: before Flutter has started, and after the visit.

export const language = navigator.language.startsWith("zh") ? "zh" : "en";

// Each has a title, a text, and a button if there is something to do.
const WORDS = {
  loading: {
    en: ["Opening the chat…", "The first time, this loads a few megabytes."],
    zh: ["正在打开对话…", "首次打开需要加载几兆字节。"],
  },
  stranger: {
    en: ["Scan a code to chat", "Ask for the QR code of a shared app, scan it with your camera, and press Chat now."],
    zh: ["请先扫码", "请向对方索取应用的共享二维码，用相机扫描后点按“立即对话”。"],
  },
  ended: {
    en: ["This share has ended", "It was revoked or has expired, so the chat is closed. Ask its owner for a new one."],
    zh: ["此共享已结束", "它已被撤销或已过期，对话随之关闭。请向对方索取新的共享。"],
  },
  full: {
    en: ["The chat is full", "It has as many visitors as it can take. Try again in a few minutes.", "Try again"],
    zh: ["对话人数已满", "访客人数已达上限，请几分钟后再试。", "重试"],
  },
  crowded: {
    en: ["Too many people use this share", "Wait until one leaves, or ask its owner for your own.", "Try again"],
    zh: ["使用此共享的人太多", "请等待有人离开，或向对方索取单独的共享。", "重试"],
  },
  relay: {
    en: ["The share could not be checked", "The relay does not answer. Try again in a moment.", "Try again"],
    zh: ["无法核实此共享", "中继没有响应，请稍后再试。", "重试"],
  },
  network: {
    en: [
      "The chat cannot be reached",
      "It needs a WebSocket. Try another network, or tell whoever runs it.",
      "Try again",
    ],
    zh: ["无法连接对话服务", "它需要 WebSocket。请换个网络，或联系此服务的管理员。", "重试"],
  },
  expired: {
    en: ["This chat was closed", "It was not used for a while, or the service restarted.", "Start a new chat"],
    zh: ["此对话已关闭", "它已有一段时间未使用，或服务已重启。", "开始新对话"],
  },
  moved: {
    en: ["This chat is open in another tab", "It can be in one tab at a time.", "Use it here"],
    zh: ["此对话已在另一个标签页中打开", "它同一时间只能在一个标签页中使用。", "在此处使用"],
  },
  left: {
    en: ["You have left", "The conversation is deleted. You can close this tab."],
    zh: ["你已离开", "对话已删除，可以关闭此标签页。"],
  },
};

const element = (name, properties) => Object.assign(document.createElement(name), properties);
const notice = element("main", { className: "notice" });

export function show(what) {
  const [title, text, verb] = (WORDS[what] ?? WORDS.network)[language];
  const heading = element("h1", { textContent: title, tabIndex: -1 });
  const button = verb && element("button", { textContent: verb, onclick: () => location.reload() });
  notice.replaceChildren(
    element("img", { src: new URL("favicon.png", import.meta.url), alt: "" }),
    heading,
    element("p", { textContent: text }),
    what === "loading" ? element("progress") : (button ?? ""),
  );
  // Whoever picks the phone up next must not find the conversation under the notice.
  if (what !== "loading") document.querySelector("flutter-view")?.remove();
  showReconnecting(false);
  document.body.append(notice);
  heading.focus();
}

export const hide = () => notice.remove();

const banner = element("p", { className: "reconnecting", role: "status" });
banner.textContent = { en: "No connection. Reconnecting…", zh: "连接已断开，正在重连…" }[language];

export function showReconnecting(isOn) {
  if (!isOn) banner.remove();
  else if (!banner.isConnected) document.body.append(banner);
}
