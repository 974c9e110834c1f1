import type * as Contracts from '@synod/contracts';
import { defineConfig, type Plugin, runnerImport } from 'vite';
import type { Declaration } from './src/api/operations.ts';

const CONTRACTS = /libs\/contracts\/src\//;

/** The console uses none of the contracts' schemas. Marking each constant there as pure leaves them out, and zod too. */
const pureContracts: Plugin = {
  name: 'pure-contracts',
  transform: {
    filter: { id: CONTRACTS },
    handler(source) {
      const values = this.parse(source)
        .body.map((node) => (node.type === 'ExportNamedDeclaration' ? node.declaration : node))
        .flatMap((node) => (node?.type === 'VariableDeclaration' ? node.declarations : []))
        .flatMap(({ init }) => init ?? []);
      const code = values.reduceRight(
        (text, { start, end }) =>
          `${text.slice(0, start)}/*#__PURE__*/ (() => (${text.slice(start, end)}))()${text.slice(end)}`,
        source,
      );
      return { code, moduleSideEffects: false };
    },
  },
};

/** What the console needs to know of each public operation, by the name of its export. */
async function declarations(): Promise<Record<string, Declaration>> {
  const { module: contracts } = await runnerImport<typeof Contracts>('@synod/contracts');
  const keys = new Map<unknown, string>(Object.entries(contracts).map(([key, value]) => [value, key]));
  return Object.fromEntries(
    contracts.operations.map((op) => [
      keys.get(op),
      {
        name: op.name,
        roles: op.roles,
        scope: op.scope,
        takesIdempotencyKey: 'idempotency_key' in op.input.shape,
        waitsMs: op.waitsMs?.({}),
      },
    ]),
  );
}

export default defineConfig({
  define: { DECLARATIONS: JSON.stringify(await declarations()) },
  plugins: [pureContracts],
  server: { proxy: { '^/(v1|auth)/': process.env.SYNOD_URL ?? 'http://127.0.0.1:7420' } },
  build: {
    // The first browsers with light-dark(), on which the themes rest, and AbortSignal.any().
    target: ['chrome123', 'firefox124', 'safari17.5'],
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    // Libraries mark their modules "use client" for servers that render React, and there is none here.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
