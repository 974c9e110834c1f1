import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type LocalServer, promtool, startPrometheus } from '../servers/index.ts';
import { repositoryRoot } from '../support/cli.ts';
import { describeOnBothBackings } from '../support/index.ts';
import { chain, startRun, task, workOn } from './steps/runs.ts';

const file = (name) => join(repositoryRoot, 'deploy/observability', name);
const metricsIn = (text) => [...new Set<string>(text.match(/synod_\w+/g))];
const familiesIn = (text) => new Set(metricsIn(text).map((name) => name.replace(/_(bucket|sum|count)$/, '')));

test('the alerts fire on what they describe, and on nothing else', () =>
  promtool(['test', 'rules', join(import.meta.dirname, 'metrics.alerts.yaml')]));

describeOnBothBackings('metrics', (synod) => {
  let prometheus: LocalServer;
  const ask = async (path, params = {}) => {
    const answer = await (
      await fetch(`${prometheus.url}/api/v1/${path}?${new URLSearchParams(params)}`)
    ).json();
    expect(answer).toMatchObject({ status: 'success' });
    return answer.data;
  };
  const series = async (query) => (await ask('query', { query })).result;
  const pages = () =>
    Promise.all(synod.processUrls.map(async (url) => (await fetch(`${url}/metrics`)).text()));

  beforeAll(async () => {
    await workOn(synod.admin, await startRun(synod, chain({ a: task })));
    await synod.admin.call('connection.put', { key: 'own', type: 'http', url: `${synod.urls[0]}/healthz` });
    await synod.admin.call('connection.test', { key: 'own' });
    prometheus = await startPrometheus(synod.processUrls, file('alerts.yaml'));
  });
  afterAll(() => prometheus?.stop());

  test('Prometheus scrapes every process, and promtool finds no fault with their pages', async () => {
    await expect.poll(() => series('up == 1')).toHaveLength(synod.processUrls.length);
    expect(await series('sum by (component) (synod_service_info)')).toHaveLength(6);
    await Promise.all((await pages()).map((page) => promtool(['check', 'metrics'], page)));
  });

  test('every query of the dashboard finds data, and every alert names metrics that exist', async () => {
    const { panels } = JSON.parse(readFileSync(file('dashboard.json'), 'utf8'));
    const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
    for (const query of queries) {
      await expect
        .poll(() => series(query.replaceAll('$__rate_interval', '1m')), { message: query })
        .not.toEqual([]);
    }

    const rules = async () => (await ask('rules')).groups.flatMap((group) => group.rules);
    await expect
      .poll(async () => new Set((await rules()).map(({ health }) => health)))
      .toEqual(new Set(['ok']));
    const selectors = (await rules()).flatMap(({ query }) => query.match(/synod_\w+(\{(?!result)[^}]*\})?/g));
    for (const selector of selectors) expect(await series(selector), selector).not.toEqual([]);
  });

  test('the manual and the dashboard have every metric, and no label has an id or a name of a user', async () => {
    const scraped = (await pages()).join('');
    for (const path of [join(repositoryRoot, 'docs/observability.md'), file('dashboard.json')]) {
      expect(familiesIn(readFileSync(path, 'utf8')), path).toEqual(familiesIn(scraped));
    }
    expect(scraped).not.toMatch(new RegExp(`[0-9a-f]{24}|chain-|${synod.org}`));
  });
});
