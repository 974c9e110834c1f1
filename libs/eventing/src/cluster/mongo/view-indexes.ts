import type { Collection, Document, FindOptions } from 'mongodb';
import type { Condition, Indexes, Walk } from '../../adapters/view-queries.ts';

/** A field that holds a list gets an entry for each of its values. */
export function indexOn(field: string | undefined): Record<string, 1> {
  return field === undefined ? { org: 1, sort: 1 } : { org: 1, [`filters.${field}`]: 1, sort: 1 };
}

/** As an expression, so that MongoDB does not walk it in place of a lead on the same field. */
function checkOf({ field, values }: Condition): Document {
  const held = `$filters.${field}`;
  const list = { $cond: [{ $isArray: held }, held, [held]] };
  return { $gt: [{ $size: { $setIntersection: [list, { $literal: values }] } }, 0] };
}

function filterOf({ org, above, below, lead, checks }: Walk): Document {
  return {
    org: { $eq: org },
    sort: { $gt: above, $lt: below },
    ...(lead && { [`filters.${lead.field}`]: { $in: lead.values } }),
    ...(checks.length > 0 && { $expr: { $and: checks.map(checkOf) } }),
  };
}

function orderOf({ lead, descending }: Walk): FindOptions {
  return { hint: indexOn(lead?.field), sort: { sort: descending ? -1 : 1 } };
}

export function indexesOf(collection: Collection, amounts: readonly string[]): Indexes {
  return {
    async sortAt(range, field, value, skip) {
      const walk = { ...range, lead: { field, values: [value] }, checks: [] };
      const options = { ...orderOf(walk), skip, projection: { _id: 0, sort: 1 } };
      return (await collection.findOne<{ sort: string }>(filterOf(walk), options))?.sort;
    },

    rows(walk, limit) {
      const options = { ...orderOf(walk), limit, projection: { _id: 0, sort: 1, json: 1 } };
      return collection.find<{ sort: string; json: string }>(filterOf(walk), options).toArray();
    },

    async sums(walk, by) {
      const $group = {
        _id: by.map((field) => ({ $ifNull: [`$filters.${field}`, 'null'] })),
        rows: { $sum: 1 },
        ...Object.fromEntries(amounts.map((field, at) => [`total${at}`, { $sum: `$amounts.${field}` }])),
      };
      const found = await collection
        .aggregate([{ $match: filterOf(walk) }, { $group }], { hint: indexOn(walk.lead?.field) })
        .toArray();
      return found.map((sum) => ({
        group: sum._id,
        rows: sum.rows,
        amounts: amounts.map((_, at) => sum[`total${at}`]),
      }));
    },
  };
}
