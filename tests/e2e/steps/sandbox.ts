import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { findBinary } from '../../servers/index.ts';
import { builtCli, repositoryRoot } from '../../support/cli.ts';
import { patientServer } from '../../support/http.ts';

export const NOBODY = 65_534;

/** Copies of what a runner and its agents need, as another user may not be able to read the originals. */
export function kitIn(folder) {
  const copy = (from, to) => {
    cpSync(from, join(folder, to), { recursive: true, dereference: true });
    return join(folder, to);
  };
  const kit = {
    node: copy(process.execPath, 'tools/node'),
    cli: join(copy(dirname(builtCli()), 'cli'), 'synod.js'),
    acpAgent: join(copy(join(repositoryRoot, 'tests/acp-agent/program'), 'acp-agent/program'), 'main.mjs'),
    PATH: `${dirname(copy(findBinary('bwrap'), 'tools/bwrap'))}:/usr/bin:/bin`,
  };
  copy(join(repositoryRoot, 'tests/support/processes.mjs'), 'support/processes.mjs');
  writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
  execFileSync('chmod', ['-R', 'a+rX', folder]);
  return kit;
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/**
 * An expression for a scripted agent, which tries each of these expressions and gives what came of them. It is
 * encoded, since the runner would take a token out of plain text.
 */
export function trying(attempts) {
  const entries = Object.entries(attempts).map(
    ([name, code]) =>
      `[${JSON.stringify(name)}, (() => { try { return ${code} ?? 'done' } catch (error) { return error.code ?? 'failed' } })()]`,
  );
  return `'<<' + Buffer.from(JSON.stringify(Object.fromEntries([${entries}]))).toString('base64') + '>>'`;
}

export const outcomesIn = (text) => JSON.parse(Buffer.from(/<<(.*)>>/.exec(text)[1], 'base64').toString());
export const reading = (path) => `fs.readFileSync(${JSON.stringify(path)}, 'utf8')`;
export const writing = (path) => `fs.appendFileSync(${JSON.stringify(path)}, 'planted')`;
export const shell = (line) =>
  `child_process.execSync(${JSON.stringify(line)}, { stdio: 'pipe' }).toString()`;

/** A server on loopback that answers with its name, and keeps the headers of what it was asked. */
export async function hostNamed(name, create = patientServer) {
  const asked = [];
  const server = create((request, response) => {
    asked.push(request.headers);
    response.end(name);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  return { asked, address: `127.0.0.1:${server.address().port}`, port: server.address().port };
}
