// With a screen reader on, Flutter moves all its elements whenever a tooltip or a menu opens or closes. The move blurs
// the field that is being typed in, and Flutter then stops hearing that field. Hide such a blur, and undo it.

let field;
let moved = false;

const note = (records) => {
  moved ||= records.some(({ removedNodes }) => [...removedNodes].some((node) => node.contains(field)));
};
const moves = new MutationObserver(note);

function enter({ target }) {
  moves.disconnect();
  moved = false;
  field = target.matches('[data-semantics-role="text-field"]') ? target : undefined;
  if (field) moves.observe(field.closest("flt-semantics-host"), { subtree: true, childList: true });
}

function leave(event) {
  const { target } = event;
  if (target !== field || event.relatedTarget || !event.isTrusted) return;
  event.stopImmediatePropagation();
  // Only when Flutter's update has ended does it show whether the field was moved or has gone.
  queueMicrotask(() => {
    note(moves.takeRecords());
    if (moved && target.isConnected) target.focus({ preventScroll: true });
    else if (!target.matches(":focus")) target.dispatchEvent(new FocusEvent(event.type, event));
  });
}

// This runs in the stage's frame or, where there is none, in Flutter's own page.
const flutter = frameElement ? parent : window;
flutter.addEventListener("focusin", enter, true);
flutter.addEventListener("blur", leave, true);
flutter.addEventListener("focusout", leave, true);
