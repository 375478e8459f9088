/** What the extension itself says. The shell's screens have their own words. */

const ENGLISH = {
  waiting: "Pagewire is waiting for you",
  starting: "Starting Pagewire…",
  stopped: "Pagewire is not running",
  stoppedAdvice: "Agents cannot reach your apps until it runs.",
  start: "Start Pagewire",
  noHost: "Pagewire is not set up for this browser",
  noHostAdvice: (problem: string) =>
    `Run “pagewire extension” in a terminal on this computer, then try again. The browser says: ${problem}`,
  again: "Try again",
  elsewhere: "Pagewire works with another browser profile",
  elsewhereAdvice: "This one may be signed in as someone else, so moving Pagewire here ends all your shares.",
  move: "End the shares and move here",
  ask: (sites: string) => `Allow Pagewire on ${sites}?`,
  askAdvice: "An agent can use an app only on a site that you allow. Pagewire touches no other.",
  sites: (names: string[], more: number) => names.join(", ") + (more ? ` and ${more} more` : ""),
  allow: "Allow",
  later: "Not now",
};

const CHINESE: typeof ENGLISH = {
  waiting: "Pagewire 正在等待你处理",
  starting: "正在启动 Pagewire…",
  stopped: "Pagewire 未运行",
  stoppedAdvice: "启动之前，智能体无法访问你的应用。",
  start: "启动 Pagewire",
  noHost: "尚未为此浏览器安装 Pagewire",
  noHostAdvice: (problem) => `请在这台电脑的终端中运行“pagewire extension”，然后重试。浏览器提示：${problem}`,
  again: "重试",
  elsewhere: "Pagewire 正用于另一个浏览器个人资料",
  elsewhereAdvice: "这里登录的可能是其他人，因此改到这里使用会终止你的所有共享。",
  move: "终止共享并改到这里",
  ask: (sites) => `允许 Pagewire 访问 ${sites} 吗？`,
  askAdvice: "智能体只能使用你允许的网站上的应用。Pagewire 不会触及其他网站。",
  sites: (names, more) => names.join("、") + (more ? ` 等 ${names.length + more} 个网站` : ""),
  allow: "允许",
  later: "暂不",
};

/** In the shell's language, or until that is known the browser's. */
export const wordsIn = (language: string) => ((language || navigator.language).startsWith("zh") ? CHINESE : ENGLISH);
