import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const services = join(import.meta.dirname, '../services');
/** A caller as an actor, made without `authorOf`. */
const BY_HAND = /(?<!const )\{ principal(: [\w.]*caller\.principal)? \}/;

test("a caller's commit is made with authorOf, without which it has no audit entry", () => {
  const sources = readdirSync(services).flatMap((service) =>
    readdirSync(join(services, service, 'src'), { recursive: true, encoding: 'utf8' })
      .filter((file) => /(?<!\.test)\.ts$/.test(file))
      .map((file) => join(service, 'src', file)),
  );
  expect(sources.filter((file) => BY_HAND.test(readFileSync(join(services, file), 'utf8'))).sort()).toEqual([
    // It writes the entry itself.
    'gateway/src/refused-calls.ts',
    // Its actor replaces that of an author.
    'orchestrator/src/runs/routes/origins.ts',
    // These two write beside a task's own commit.
    'orchestrator/src/tasks/routes/executing.ts',
    'orchestrator/src/tasks/threads.ts',
  ]);
});
