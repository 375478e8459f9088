// The same controlled form in React and in Vue. Each sends its state, not the form, and never calls `respondWith`.
import { createElement as h, useState } from "react";
import { createRoot } from "react-dom/client";
import { createApp } from "vue/dist/vue.esm-browser.prod.js";

const BLANK = { name: "", urgent: false, list: "home", size: "" };
const TOOL = { toolname: "save", tooldescription: "Do it.", toolautosubmit: "" };

const post = (task) => fetch("/api", { method: "POST", body: JSON.stringify(task) });

function Form() {
  const [task, setTask] = useState(BLANK);
  const bind = (name, key = "value") => ({
    name,
    [key]: task[name],
    onChange: (event) => setTask({ ...task, [name]: event.target[key] }),
  });
  const onSubmit = (event) => {
    event.preventDefault();
    post(task);
  };
  return h(
    "form",
    { ...TOOL, onSubmit },
    h("input", bind("name")),
    h("input", { type: "checkbox", ...bind("urgent", "checked") }),
    h("select", bind("list"), h("option", null, "home"), h("option", null, "work")),
    h("input", { ...bind("size"), type: "radio", value: "l", checked: task.size === "l" }),
    h("button", { type: "submit", disabled: !task.name }, "Go"),
  );
}

window.mount = {
  react: (element) => createRoot(element).render(h(Form)),
  vue: (element) =>
    createApp({
      data: () => ({ task: { ...BLANK }, tool: TOOL }),
      methods: { post },
      template: `<form v-bind="tool" @submit.prevent="post(task)">
        <input name="name" v-model="task.name"><input name="urgent" type="checkbox" v-model="task.urgent">
        <select name="list" v-model="task.list"><option>home</option><option>work</option></select>
        <input name="size" type="radio" value="l" v-model="task.size">
        <button :disabled="!task.name">Go</button></form>`,
    }).mount(element),
};
