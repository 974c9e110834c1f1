import { readdirSync, readFileSync } from 'node:fs';
import { readCaseFile, readHarness, untakenEdges, unusedStubs, worstCaseOf } from '@synod/harness';
import { expect, test } from 'vitest';
import { playCase } from './index.ts';

const examples = new URL('../../../../examples/', import.meta.url);

test.each(readdirSync(examples).filter((name) => name.endsWith('.yaml')))(
  'the cases of %s pass, use every stub, take every edge and stay within its worst case of work items',
  (name) => {
    const url = new URL(`tests/${name}`, examples);
    const file = readCaseFile(readFileSync(url));
    expect(file).toMatchObject({ harness: `../${name}` });
    const [source, ...others] = [file.harness, ...file.harnesses].map((path) =>
      readFileSync(new URL(path, url)),
    );
    const { document } = readHarness(source);
    const children = others.map((text) => readHarness(text).document);

    const results = file.cases.map((one) => playCase(one, file, document, children));
    expect(results.flatMap(({ errors }) => errors)).toEqual([]);
    const taken = results.flatMap((result) => result.taken.get(document));
    expect(untakenEdges(document, source, taken)).toEqual([]);
    const used = results.flatMap((result) => result.used);
    expect(unusedStubs(file.cases, file, used)).toEqual([]);
    const most = worstCaseOf(document).work_items ?? Number.POSITIVE_INFINITY;
    for (const { run } of results) expect(run.usage.work_items).toBeLessThanOrEqual(most);
  },
);
