import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { MongoClient } from 'mongodb';
import type { Storage } from './deployment.ts';

/** The files under a folder that hold a text, by their relative paths. */
export function filesWith(text: string, folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  return entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => existsSync(path) && readFileSync(path).includes(text))
    .map((path) => relative(folder, path));
}

/** The files and the collections whose very bytes hold a text. */
export async function placesWith(text: string, { dataDir, mongodbUrl }: Storage): Promise<string[]> {
  const places = filesWith(text, dataDir);
  if (!mongodbUrl) return places;
  const client = new MongoClient(mongodbUrl);
  try {
    for (const collection of await client.db().collections()) {
      const documents = await collection.find<Buffer>({}, { raw: true }).toArray();
      if (documents.some((bytes) => Buffer.from(bytes).includes(text)))
        places.push(collection.collectionName);
    }
    return places;
  } finally {
    await client.close();
  }
}
