import { connect } from "pagewire";
import { StrictMode, useEffect, useEffectEvent, useState } from "react";
import { createRoot } from "react-dom/client";

connect({ relay: "http://127.0.0.1:8765" });

/** Serves a tool for as long as the component is mounted. `execute` always sees the latest render. */
function useTool(tool, execute) {
  const run = useEffectEvent(execute);
  useEffect(() => {
    const mounted = new AbortController();
    const { signal } = mounted;
    document.modelContext
      .registerTool({ ...tool, execute: (input, options) => run(input, options) }, { signal })
      // StrictMode unmounts at once, and a browser rejects a registration that is aborted so soon.
      .catch((error) => signal.aborted || reportError(error));
    return () => mounted.abort();
  }, [tool]);
}

const LIST_TASKS = { name: "list_tasks", description: "List the tasks.", annotations: { readOnlyHint: true } };

function Tasks() {
  const [tasks, setTasks] = useState([]);
  const [title, setTitle] = useState("");
  useTool(LIST_TASKS, () => tasks);

  function add(event) {
    event.preventDefault();
    const task = { id: tasks.length + 1, title, urgent: new FormData(event.target).has("urgent") };
    setTasks([...tasks, task]);
    setTitle("");
    if (event.nativeEvent.agentInvoked) event.nativeEvent.respondWith(Promise.resolve(task));
  }

  return (
    <>
      <h1>Tasks</h1>
      <form toolname="add_task" tooldescription="Add a task." toolautosubmit="" onSubmit={add}>
        <label>
          Title <input name="title" required value={title} onChange={(event) => setTitle(event.target.value)} />
        </label>
        <label>
          <input name="urgent" type="checkbox" />
          Urgent
        </label>
        <button type="submit">Add</button>
      </form>
      <ul>
        {tasks.map((task) => (
          <li key={task.id}>{task.urgent ? `${task.title} (urgent)` : task.title}</li>
        ))}
      </ul>
    </>
  );
}

createRoot(document.getElementById("app")).render(
  <StrictMode>
    <Tasks />
  </StrictMode>,
);
