// Reads, fills, sends and judges a form of a page that is not on screen.
import { answerOf, judge, sentOf } from "../../page_script/src/forms/answer.ts";
import { defaultButton, write } from "../../page_script/src/forms/controls.ts";
import { fieldsOf } from "../../page_script/src/forms/fields.ts";
import { checkFilled, statesFor } from "../../page_script/src/forms/fill.ts";
import { actionOf, requestOf } from "../../page_script/src/forms/request.ts";
import { schemaOf } from "../../page_script/src/forms/schema.ts";

window.submitParsed = async (address, input) => {
  const { page, url } = await answerOf(await fetch(address));
  const form = page.querySelector("form");
  const fields = fieldsOf(form);
  const schema = schemaOf(fields);
  for (const field of fields.filter(({ key }) => key in input))
    for (const [control, state] of statesFor(field, input[field.key])) write(control, state);
  checkFilled(form, fields, input);
  const button = defaultButton(form);
  const request = requestOf(form, button, actionOf(form, button, url));
  const sent = sentOf(form, Object.values(input), false);
  return [schema.properties, judge(await answerOf(await fetch(request.url, request)), sent)];
};
