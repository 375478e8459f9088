/** The portal's whole script: it hands Pagewire the apps, and an element to fill. */

import "./page.js";

const container = document.querySelector("#portal");
await Pagewire.portal({ apps: JSON.parse(container.dataset.apps), container });
