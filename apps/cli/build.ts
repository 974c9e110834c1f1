import { spawnSync } from 'node:child_process';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { declarations } from '@synod/client/declarations';
import { build } from 'esbuild';
import { withSharedShapes } from './shared-shapes.ts';

const here = fileURLToPath(new URL('.', import.meta.url));
// A test run names a build of its own, which another build cannot change under it.
const { name } = parseArgs({ options: { name: { type: 'string' } } }).values;
const outdir = name ? join(here, '../../.cache/builds', basename(name)) : join(here, 'dist');
const manifest: { version: string; dependencies: Record<string, string> } = JSON.parse(
  await readFile(join(here, '../../package.json'), 'utf8'),
);

// Outside a checkout, or without git, there is none.
const commit =
  spawnSync('git', ['rev-parse', 'HEAD'], { cwd: here, encoding: 'utf8' }).stdout?.trim() || null;

await rm(outdir, { recursive: true, force: true });
await build({
  absWorkingDir: here,
  entryPoints: { synod: 'src/main.ts' },
  outdir,
  bundle: true,
  // Each dynamic import becomes a file of its own, so a command parses only the code that it runs.
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  external: Object.keys(manifest.dependencies),
  define: { SYNOD_VERSION: JSON.stringify(manifest.version), SYNOD_COMMIT: JSON.stringify(commit) },
  // Bundled CommonJS packages still `require` Node's own modules.
  banner: {
    js: "import { createRequire as createBundleRequire } from 'node:module'; const require = createBundleRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
for (const file of await readdir(outdir)) {
  const path = join(outdir, file);
  await writeFile(path, withSharedShapes(await readFile(path, 'utf8')));
}

// `synod/client` is a bundle of its own, so that it shares no chunk with a server.
await build({
  absWorkingDir: here,
  entryPoints: { client: fileURLToPath(import.meta.resolve('@synod/client/published')) },
  outdir,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  plugins: [
    {
      // To a bundler each schema is a call with effects, so it would keep them all.
      name: 'only the contracts in use',
      setup: ({ onResolve }) =>
        onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir }) => ({
          path: join(resolveDir, path),
          sideEffects: false,
        })),
    },
  ],
  logLevel: 'warning',
});
await writeFile(join(outdir, 'client.d.ts'), declarations());
