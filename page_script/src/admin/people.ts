/** People and their live shares. Every name here is someone else's text. */

import { button, element, note, row } from "../badge/dom.ts";
import { visible } from "../badge/visible.ts";
import { accessNames, dateAndTime, say } from "../badge/words.ts";
import { ask, type Listing, nameOf, type Person, type Share } from "./api.ts";
import { confirmed, Status } from "./feedback.ts";

const PAGE = 25;
const TYPING = 250;

const columns = () => [say("App", "应用"), say("Access", "权限"), say("Ends", "到期"), say("Last used", "最近使用")];

export class People {
  readonly #search = element("input", {
    type: "search",
    maxlength: 500,
    "aria-label": say("Search", "搜索"),
    placeholder: say("Name, email, app or a share's link", "姓名、邮箱、应用或共享链接"),
  });
  readonly #only = element(
    "select",
    { "aria-label": say("Show", "显示") },
    element("option", { value: "" }, say("Everyone", "所有人")),
    element("option", { value: "sharing" }, say("Sharing now", "正在共享")),
    element("option", { value: "blocked" }, say("Blocked", "已封禁")),
  );
  readonly #status = new Status();
  readonly #list = element("div");
  readonly #when = dateAndTime();
  #offset = 0;
  #asked = 0;
  readonly #me: string;

  /** `me` is the id of the administrator, whom the relay would refuse to block. */
  constructor(me: string) {
    this.#me = me;
  }

  view(): Node[] {
    let timer: ReturnType<typeof setTimeout>;
    this.#search.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.#turnTo(0), TYPING);
    };
    this.#only.onchange = () => this.#turnTo(0);
    this.#turnTo(0);
    const refresh = button(say("Refresh", "刷新"), () => this.#turnTo(this.#offset));
    return [element("search", {}, this.#search, this.#only, refresh), this.#status.line, this.#list];
  }

  #turnTo(offset: number): void {
    this.#status.report(() => this.#load(offset).then(() => ""));
  }

  async #load(offset: number): Promise<void> {
    const turn = ++this.#asked;
    const query = { search: this.#search.value, only: this.#only.value || null, offset, limit: PAGE };
    const { total, people } = await ask<Listing>("people", query);
    if (turn !== this.#asked) return;
    if (offset && !people.length) return this.#load(0);
    if (offset !== this.#offset) scrollTo(0, 0);
    this.#offset = offset;
    const [last, all] = [offset + people.length, total.toLocaleString()];
    const count =
      total > PAGE
        ? say(`${offset + 1}–${last} of ${all} people`, `第 ${offset + 1}–${last} 人，共 ${all} 人`)
        : say(total === 1 ? "1 person" : `${total} people`, `${total} 人`);
    const nobody = say("Nobody found. People appear once they have signed in.", "没有找到。登录过的人才会出现在这里。");
    const pages = element("div", { class: "more" });
    if (offset) pages.append(button(say("Previous", "上一页"), () => this.#turnTo(offset - PAGE)));
    if (last < total) pages.append(button(say("Next", "下一页"), () => this.#turnTo(last)));
    this.#list.replaceChildren(note(total ? count : nobody), ...people.map((person) => this.#card(person)), pages);
  }

  #card(person: Person): HTMLElement {
    const name = visible(nameOf(person));
    const { blocked, shares } = person;
    const heading = element("h2", {}, name);
    const facts = [person.name && visible(person.email || person.id)];
    if (blocked) {
      const [by, at] = [visible(blocked.by), this.#when(blocked.at * 1000)];
      heading.append(element("span", { class: "tag" }, say("Blocked", "已封禁")));
      facts.push(say(`Blocked by ${by}, ${at}`, `由 ${by} 于 ${at} 封禁`));
    } else if (!shares.length) facts.push(say("No shares", "没有共享"));
    const act = blocked
      ? button(say("Unblock", "解除封禁"), () =>
          this.#act("unblock", { person: person.id }, say(`${name} can share again.`, `${name} 可以重新共享了。`)),
        )
      : button(say("Block", "封禁"), () => this.#block(person, name), "danger");
    const about = element("div", {}, heading, note(facts.filter(Boolean).join(" · ")));
    const card = element(
      "section",
      { class: "card", "aria-label": name },
      person.id === this.#me ? about : row(about, act),
    );
    if (shares.length) {
      const head = element("tr", {}, ...columns().map((title) => element("th", {}, title)), element("th"));
      const rows = shares.map((share) => this.#row(person, name, share));
      card.append(element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows)));
    }
    return card;
  }

  #row(person: Person, name: string, share: Share): HTMLElement {
    const app = visible(
      share.host ? say(`${share.app}, for ${share.host}`, `${share.app}（供 ${share.host} 使用）`) : share.app,
    );
    const facts = [
      share.access ? accessNames()[share.access] : say("Not known", "未知"),
      share.expires ? this.#when(share.expires * 1000) : say("When revoked", "撤销为止"),
      share.used ? this.#when(share.used * 1000) : say("Not yet", "尚未使用"),
    ];
    const revoke = async () => {
      const question = say(`Revoke ${name}'s share of ${app}?`, `撤销 ${name} 对 ${app} 的共享？`);
      const consequence = say(
        "Its link stops working within 30 seconds, for good. They can make a new share.",
        "其链接将在 30 秒内永久失效。对方仍可创建新的共享。",
      );
      if (await confirmed(question, consequence, say("Revoke", "撤销")))
        this.#act("revoke", { person: person.id, share: share.id }, say("The share is revoked.", "共享已撤销。"));
    };
    return element(
      "tr",
      {},
      element("td", {}, app, element("small", {}, share.id)),
      ...facts.map((fact, at) => element("td", { "data-label": columns()[at + 1] as string }, fact)),
      element("td", {}, button(say("Revoke", "撤销"), revoke, "danger")),
    );
  }

  async #block(person: Person, name: string): Promise<void> {
    const who = person.name ? `${name} (${visible(person.email || person.id)})` : name;
    const consequence = say(
      "All their shares end within 30 seconds, and they cannot share until you unblock them.",
      "其所有共享将在 30 秒内结束，解除封禁前无法再共享。",
    );
    if (await confirmed(say(`Block ${who}?`, `封禁 ${who}？`), consequence, say("Block", "封禁")))
      this.#act("block", { person: person.id }, say(`${name} is blocked.`, `${name} 已被封禁。`));
  }

  #act(name: string, body: object, done: string): void {
    this.#status.report(async () => {
      await ask(name, body);
      await this.#load(this.#offset);
      return done;
    });
  }
}
