import { type Json, keyOf } from '@synod/contracts';
import type { Recall } from './arguments.ts';

/** Arguments that take what answers give under another name. */
const sources: Record<string, string> = {
  artifact_ids: 'artifact_id',
  author_agent_id: 'agent_id',
  backup_artifact_id: 'artifact_id',
  change_set: 'artifact_id',
  choices: 'proposal_id',
  cursor: 'next_cursor',
  depends_on: 'node_id',
  from_version_id: 'version_id',
  parent: 'node_id',
  parent_id: 'node_id',
  role_key: 'role',
  to_version_id: 'version_id',
};

/** Every value of the calls that went well, by the name of its field. */
export class Memory {
  private readonly byField = new Map<string, Map<string, Json>>();
  private readonly hidden = new Set<Json>();

  /** Keeps a value from every later call. */
  hide(value: string): void {
    this.hidden.add(value);
  }

  learn(value: Json, field = ''): void {
    if (Array.isArray(value)) for (const element of value) this.learn(element, field);
    else if (typeof value === 'string') this.keep(field, value);
    else if (typeof value === 'object' && value !== null) {
      this.keep(field, value);
      for (const [name, inner] of Object.entries(value)) this.learn(inner, name);
    }
  }

  /** For one call, whose ids come from the run of its first where they can. Another `shift` gives other ids. */
  recaller(shift: number): Recall {
    let runKey: string | undefined;
    return (field, place) => {
      const all = [...(this.byField.get(sources[field] ?? field)?.values() ?? [])].filter(
        (value) => !this.hidden.has(value),
      );
      const related = all.filter((value) => runKey && typeof value === 'string' && keyOf(value) === runKey);
      const choices = related.length > 0 ? related : all;
      const chosen = choices[(place + shift) % choices.length];
      if (typeof chosen === 'string') runKey ??= keyOf(chosen);
      return chosen;
    };
  }

  private keep(field: string, value: Json): void {
    // With a real address to damage, a connection could be made to call something that is not the test's own.
    if (field === 'url') return;
    this.byField.set(field, (this.byField.get(field) ?? new Map()).set(JSON.stringify(value), value));
  }
}
