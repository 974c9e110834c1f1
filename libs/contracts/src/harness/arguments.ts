import { z } from 'zod';
import { id } from '../fields.ts';
import { isJsonObject } from '../json.ts';

export const builds = { toolset: 'harness', scope: 'team', service: 'builder', roles: ['builder'] } as const;
export const reads = { ...builds, roles: ['builder', 'viewer'], readOnly: true } as const;

export const harnessId = id.describe("A harness's id or key.");
export const versionId = id.describe('From harness.create_version, harness.apply or harness.get.');

export const documentText = z.preprocess(
  (value) => (isJsonObject(value) ? JSON.stringify(value) : value),
  z.string(),
);

export const DOCUMENT_FORM =
  'A harness as YAML or JSON text: {key, name?, description?, team?, input_schema?, output_schema?, labels?: {NAME: template}, roles: {KEY: {instructions, ...}}, nodes: {KEY: {type, role?, config?}}, edges: [{from, to, on?}], policies?}. harness.add_role, harness.add_workflow_node, harness.add_edge and harness.set_policy describe the parts.';
