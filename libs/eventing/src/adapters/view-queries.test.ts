import { expect, test } from 'vitest';
import { listRows } from './view-queries.ts';

/** The value that a list walks, where each value is on every nth of 100,000 rows. */
async function leadOf(all, descending) {
  let walked: unknown;
  const indexes = {
    async sortAt(_range, _field, value, skip) {
      const reach = skip * Number(JSON.parse(value));
      return reach < 100_000 ? String(100_000 + (descending ? 99_999 - reach : reach)) : undefined;
    },
    async rows({ lead }) {
      walked = JSON.parse(lead.values[0]);
      return [];
    },
  };
  await listRows(
    indexes,
    { name: 'things', filters: ['tags'] },
    { org: 'acme', where: { tags: { all } }, descending, limit: 9 },
  );
  return walked;
}

test.each([false, true])(
  'a list walks the index of its rarest condition (descending: %s)',
  async (descending) => {
    expect(await leadOf(['2', '50', '7'], descending)).toBe('50');
    expect(await leadOf(['50', '2'], descending)).toBe('50');
    expect(await leadOf(['2', '5000', '7'], descending)).toBe('5000');
  },
);
