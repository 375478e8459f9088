/** The types of an adapter that fits `adapter.schema.json`. docs/adapters.md says what each key means. */

import type { Json } from "../../wire/jsonrpc.ts";

export const CREDENTIALS = ["cookie", "meta", "localStorage", "sessionStorage", "sentHeader"] as const;

export type Readings = Record<string, Reading>;

export interface Reading extends Partial<Record<(typeof CREDENTIALS)[number], string>> {
  from?: string;
  address?: true;
  status?: true;
  header?: string;
  value?: string;
  now?: true;
  nonce?: "uuid" | "hex" | "digits" | "letters";
  length?: number;
  rows?: string;
  items?: string;
  where?: Reading[];
  all?: boolean;
  limit?: number;
  select?: string;
  attribute?: string;
  field?: string;
  text?: true;
  after?: string;
  before?: string;
  json?: string;
  segment?: number;
  parameter?: string;
  fields?: Readings;
  map?: Json;
  date?: string;
  utc?: boolean;
  as?: "string" | "number";
  join?: string;
  equals?: unknown;
  contains?: string;
  absent?: true;
  default?: unknown;
  optional?: boolean;
  secret?: boolean;
}

export interface Step {
  get?: string;
  follow?: Reading;
  submit?: string;
  send?: string;
  name?: string;
  when?: string;
  writes?: boolean;
  from?: string;
  path?: string;
  query?: Json;
  headers?: Record<string, string>;
  fields?: Json;
  extra?: Json;
  button?: string;
  form?: Json;
  multipart?: Json;
  json?: unknown;
  file?: string;
  status?: number[];
  expect?: Reading[];
  errors?: Reading[];
  take?: Readings;
}

export interface Argument extends Json {
  type: "string" | "integer" | "number" | "boolean" | "file" | "object";
  list?: boolean;
  optional?: boolean;
}

export interface AdapterTool {
  title?: string;
  description: string;
  arguments?: Record<string, Argument>;
  values?: Readings;
  steps: Step[];
  result?: Reading;
}

export interface Adapter {
  name: string;
  base?: (string | Reading)[];
  user?: { step?: Step; read: Reading };
  signedOut?: Reading[];
  errors?: Reading[];
  values?: Readings;
  headers?: Record<string, string>;
  tools: Record<string, AdapterTool>;
}

export const stepWrites = ({ writes, submit, send = "GET" }: Step): boolean => writes ?? (!!submit || send !== "GET");

/** The named readings of a tool, its own and the adapter's. */
export function readingsOf(adapter: Adapter, { values, steps }: Pick<AdapterTool, "values" | "steps">): Reading[] {
  return [adapter.values, values, ...steps.map(({ take }) => take)].flatMap((some) => Object.values(some ?? {}));
}
