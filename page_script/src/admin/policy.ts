/** The form for the company's policy. */

import type { Access } from "../api.ts";
import { element, note } from "../badge/dom.ts";
import { accessNames, say } from "../badge/words.ts";
import { ask, type Policy } from "./api.ts";
import { Status } from "./feedback.ts";

const HOUR = 3600;

const hint = (text: string) => element("span", { class: "note" }, text);

const field = (title: string, control: Node, help: string) => element("label", {}, title, control, hint(help));

const toggle = (title: string, control: Node, help: string) =>
  element("label", { class: "switch" }, control, title, hint(help));

const checkbox = (checked: boolean) => Object.assign(element("input", { type: "checkbox" }), { checked });

const example = (text: string) => say(`Such as ${text}`, `例如 ${text}`);

function list(entries: string[] | null | undefined, sample: string): HTMLTextAreaElement {
  const attributes = { placeholder: example(sample), spellcheck: "false", autocapitalize: "off" };
  return element("textarea", attributes, (entries ?? []).join("\n"));
}

const entries = ({ value }: HTMLTextAreaElement) => value.split(/[\s,;，、；]+/).filter(Boolean);

const card = (title: string, ...content: Node[]) =>
  element("section", { class: "card" }, element("h2", {}, title), ...content);

const pair = (...content: Node[]) => element("div", { class: "pair" }, ...content);

function form(policy: Policy, status: Status): HTMLElement {
  const levels = Object.entries(accessNames()).map(([value, name]) => element("option", { value }, name));
  const access = Object.assign(element("select", {}, ...levels), { value: policy.access ?? "full" });
  const hours = element("input", { type: "number", min: 0.016, step: "any", placeholder: say("No limit", "不限") });
  hours.value = policy.life ? `${+(policy.life / HOUR).toFixed(5)}` : "";
  const [deny, always] = [list(policy.deny, "delete_*"), list(policy.ask, "send_*")];
  const [pageTools, teaching] = [checkbox(policy.pageTools ?? true), checkbox(policy.teaching ?? true)];
  const [limited, endpoints] = [checkbox(!!policy.endpoints), list(policy.endpoints, "https://models.example.com/v1")];
  const by = element("input", {
    value: policy.by ?? "",
    maxlength: 200,
    placeholder: example(say("IT Security", "信息安全部")),
  });

  const allowed = field(
    say("Allowed addresses", "允许的地址"),
    endpoints,
    say("One on each line. With none, chat is off.", "每行一个。留空则无法使用聊天。"),
  );
  allowed.hidden = !limited.checked;
  limited.onchange = () => allowed.toggleAttribute("hidden", !limited.checked);
  const names = say("One name on each line. * stands for any text.", "每行一个名称，* 代表任意文字。");
  const save = element("button", { class: "main" }, say("Save policy", "保存策略"));
  const made = element(
    "form",
    {},
    note(say("It holds for everyone, and for shares that exist already.", "策略对所有人生效，也适用于已有的共享。")),
    card(
      say("Shares", "共享"),
      pair(
        field(say("Highest access", "最高权限"), access, say("Higher shares are lowered.", "更高权限的共享会被降级。")),
        field(
          say("Longest life, in hours", "最长有效期（小时）"),
          hours,
          say("Shares that are older end.", "超过此时长的共享会结束。"),
        ),
      ),
    ),
    card(
      say("Tools", "工具"),
      pair(
        field(say("Never allowed", "一律禁止"), deny, names),
        field(say("Ask before every call", "每次都先询问"), always, names),
        toggle(
          say("Allow page tools", "允许页面工具"),
          pageTools,
          say("Agents may read pages and send forms.", "智能体可以读取页面并提交表单。"),
        ),
        toggle(
          say("Allow teaching", "允许教学"),
          teaching,
          say("People may make a tool by doing a task once.", "用户可以通过操作一遍来创建工具。"),
        ),
      ),
    ),
    card(
      say("Chat", "聊天"),
      toggle(
        say("Only certain model services", "仅限指定的模型服务"),
        limited,
        say("Otherwise people choose their own.", "否则由用户自行选择。"),
      ),
      allowed,
    ),
    card(
      say("Who decided", "决定者"),
      field(say("Name to show", "显示的名称"), by, say("People see it beside each limit.", "会显示在每项限制旁。")),
    ),
    status.line,
    save,
  );

  let { rev = 0 } = policy;
  made.oninput = () => status.line.replaceChildren();
  made.onsubmit = async (event) => {
    event.preventDefault();
    const changed: Policy = {
      rev,
      access: access.value as Access,
      life: hours.value ? Math.round(hours.valueAsNumber * HOUR) : null,
      deny: entries(deny),
      ask: entries(always),
      pageTools: pageTools.checked,
      teaching: teaching.checked,
      endpoints: limited.checked ? entries(endpoints) : null,
      by: by.value,
    };
    save.disabled = true;
    await status.report(async () => {
      rev = (await ask<Policy>("policy", changed)).rev ?? rev;
      return say("Saved. It holds everywhere within 30 seconds.", "已保存，将在 30 秒内全面生效。");
    });
    save.disabled = false;
  };
  return made;
}

export function policyView(): Node[] {
  const status = new Status();
  const place = element("div", {}, status.line);
  status.report(async () => {
    place.replaceChildren(form(await ask<Policy>("policy"), status));
    return "";
  });
  return [place];
}
