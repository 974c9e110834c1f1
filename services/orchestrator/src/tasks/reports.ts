import { json } from 'node:stream/consumers';
import { noFindings, type TaskFindings, type TaskLogs } from '@synod/contracts';
import { type BlobRef, type Environment, fromStore, sha256 } from '@synod/eventing';
import type { Heartbeat } from '../liveness/heartbeats.ts';
import type { Task } from './state.ts';

const USAGE_PARTIAL = 'usage_partial';

export interface Report {
  findings: TaskFindings;
  logs: TaskLogs;
}

/** What is known of a task that its runner has not reported: at most what the last heartbeat showed. */
export function reportOf(heartbeat?: Heartbeat): Report {
  return {
    findings: {
      ...noFindings(),
      usage: heartbeat?.usage ?? null,
      risk_flags: heartbeat?.usage ? [USAGE_PARTIAL] : [],
    },
    logs: { stdout: '', stderr: '', executor_log: heartbeat?.tail ?? '' },
  };
}

/** A runner that was killed comes back with the changes, but without the output and the usage. */
export function completed({ findings, logs }: Report, known: Report): Report {
  const { usage } = known.findings;
  const risk_flags = [...findings.risk_flags, USAGE_PARTIAL];
  return {
    findings: usage && !findings.usage ? { ...findings, usage, risk_flags } : findings,
    logs: Object.values(logs).some(Boolean) ? logs : known.logs,
  };
}

function prefixOf(key: string): string {
  return `report_${key}_`;
}

/** What a task found and printed. It is stored before the event that names it. */
export class Reports {
  constructor(private readonly env: Environment) {}

  /** The id follows from the content, so a repeat stores nothing new. */
  async store(org: string, key: string, report: Report): Promise<string> {
    const text = JSON.stringify(report);
    const id = prefixOf(key) + sha256(text).slice(0, 16);
    await fromStore(this.env.log, this.env.blobs.put({ org, id }, Buffer.from(text)));
    return id;
  }

  async of(org: string, { end }: Task): Promise<Report> {
    const report = end?.report_id ? await this.read({ org, id: end.report_id }) : reportOf();
    if (!report) throw new Error(`The blob ${end?.report_id} is missing.`);
    return report;
  }

  /** Also those that were replaced, or that no event came to name. */
  async all(org: string, key: string): Promise<Report[]> {
    const reports = await Promise.all((await this.blobsOf(org, key)).map((blob) => this.read(blob)));
    return reports.filter((report) => report !== undefined);
  }

  async removeAll(org: string, key: string): Promise<void> {
    for (const blob of await this.blobsOf(org, key))
      await fromStore(this.env.log, this.env.blobs.remove(blob));
  }

  private blobsOf(org: string, key: string): Promise<BlobRef[]> {
    return fromStore(this.env.log, this.env.blobs.startingWith({ org, id: prefixOf(key) }));
  }

  private async read(blob: BlobRef): Promise<Report | undefined> {
    const content = await fromStore(this.env.log, this.env.blobs.open(blob));
    if (!content) return undefined;
    const { findings, logs } = (await fromStore(this.env.log, json(content))) as Report;
    // A stored report has only the fields of the release that stored it.
    return { findings: { ...noFindings(), ...findings }, logs };
  }
}
