// Runs in the shell's page before Flutter does, which takes seconds to start.

const progress = document.createElement("progress");
progress.style.cssText = "position: absolute; top: calc(50% + 130px); accent-color: #4747d9";
document.getElementById("loading")?.append(progress);

const inPanel = top !== window;
Promise.all([import("./fonts.js"), import("./closed.js"), inPanel && import("./panel.js")]).then(
  () => import("./flet_bootstrap.js"),
);
