// What `api.ts` is checked against in this repository. In the package, `declarations.ts` spells these out.
import type { JsonObject } from '@synod/contracts';

export type { Claim as WorkItem, JsonObject, RefusalCode } from '@synod/contracts';

export type Operations = Record<string, { input: object; output: JsonObject }>;
