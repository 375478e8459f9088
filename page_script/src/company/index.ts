/** The chunk for a relay that has an issuer: signing in, and what the badge says of the person and the policy. */

import { defineChunk } from "../chunks.ts";
import { beginSignIn } from "./popup.ts";
import { companyView } from "./view.ts";

const company = { beginSignIn, companyView };

export type Company = typeof company;

defineChunk("company", company);
