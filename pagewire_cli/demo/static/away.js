import { DATE, days, Records, row, TEXT, tag, tool } from "./page.js";

const notices = new Records((notice) => row(days(notice), notice.message, tag(notice.person)));

document.modelContext.registerTool(
  tool({ name: "list_notices", description: "List who is away.", readOnly: true, execute: notices.load }),
);
document.modelContext.registerTool(
  tool({
    name: "set_notice",
    description: "Set an out-of-office reply, for the user unless person is given.",
    required: { start: DATE, end: DATE, message: TEXT },
    optional: { person: { type: "string", enum: ["employee", "manager"] } },
    execute: notices.add,
  }),
);
