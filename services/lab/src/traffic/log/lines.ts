import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { DecodeStream } from 'encoding-sniffer';
import { Failure } from '../../failure.ts';
import { plain } from '../quote.ts';

/** A longer line is cut just past this length, so a file with no line ends takes no more memory than any other. */
export const MAX_LINE = 256 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file. In compose, send it on stdin: docker compose exec -T lab shelflife … --log - < FILE',
  EISDIR: 'it is a folder. Name the files in it, as in --log logs/access.log*',
  EACCES: 'you may not read it',
  Z_BUF_ERROR: 'its gzip data is cut short. To use what is there, pipe it through zcat into --log -',
  Z_DATA_ERROR: 'its gzip data is damaged',
};

export const nameOf = (file: string): string => (file === '-' ? 'the input' : plain(file));

/** The lines of a file, or of stdin for "-", in batches. */
export async function* linesOf(file: string): AsyncGenerator<string[]> {
  let rest = '';
  try {
    for await (const chunk of await textOf(file === '-' ? process.stdin : createReadStream(file))) {
      const text: string = rest + chunk;
      // A last CR may be half of a CRLF.
      const lines = text.split(text.includes('\r') ? /\r\n?(?<!\r$)|\n/ : '\n');
      rest = (lines.pop() as string).slice(0, MAX_LINE + 1);
      yield lines;
    }
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Failure(`Cannot read ${nameOf(file)}: ${CAUSES[code] ?? plain(message)}.`);
  }
  if (rest) yield [rest];
}

async function textOf(source: Readable): Promise<Readable> {
  const chunks: AsyncIterableIterator<Buffer> = source[Symbol.asyncIterator]();
  const { value: first = Buffer.alloc(0) } = await chunks.next();
  async function* whole(): AsyncGenerator<Buffer> {
    yield first;
    yield* chunks;
  }
  const unzip = first[0] === 0x1f ? [createGunzip({ chunkSize: 64 * 1024 })] : [];
  const decode = new DecodeStream({ defaultEncoding: 'utf-8', maxBytes: 4 });
  pipeline([Readable.from(whole()), ...unzip, decode], () => {}); // An error reaches whoever reads `decode`.
  return decode;
}
