// A log on its way to the lab. It is kept outside the view, so that it goes on during a visit to another.
import { useEffect, useState } from 'preact/hooks';
import type { Report } from '../../src/report.ts';
import { authorization, Failed } from '../lab.ts';

export interface Upload {
  file?: File;
  /** The share that the lab has taken, while it is under way. */
  sent?: number;
  request?: XMLHttpRequest;
  /** Why the lab could not read it. */
  refusal?: string;
  result?: { name: string; report: Omit<Report, 'data'> };
}

const changes = new EventTarget();
let upload: Upload = { result: JSON.parse(sessionStorage.getItem('prediction') ?? 'null') ?? undefined };

function update(next: Upload): void {
  upload = next;
  changes.dispatchEvent(new Event('change'));
}

export function useUpload(): Upload {
  const [shown, setShown] = useState(upload);
  useEffect(() => {
    const follow = (): void => setShown(upload);
    follow();
    changes.addEventListener('change', follow);
    return () => changes.removeEventListener('change', follow);
  }, []);
  return shown;
}

/** Replaces any upload before it. It uses XMLHttpRequest, since `fetch` tells nothing of an upload's progress. */
export async function predict(file: File, options: Record<string, string>): Promise<void> {
  upload.request?.abort();
  sessionStorage.removeItem('prediction');
  const request = Object.assign(new XMLHttpRequest(), { responseType: 'json' });
  request.open('POST', `/api/traffic?${new URLSearchParams(options)}`);
  for (const header of Object.entries({ 'content-type': 'application/octet-stream', ...authorization() }))
    request.setRequestHeader(...header);
  request.upload.onprogress = ({ loaded, total }) => update({ file, request, sent: loaded / total });
  update({ file, request, sent: 0 });

  const { type } = await new Promise<Event>((resolve) => {
    Object.assign(request, { onload: resolve, onerror: resolve, onabort: resolve }).send(file);
  });
  if (upload.request !== request) return;
  const { status, response } = request;
  if (status === 200) {
    const result = { name: file.name, report: { ...response, data: undefined } };
    update({ file, result });
    sessionStorage.setItem('prediction', JSON.stringify(result));
    return;
  }
  const isAboutTheLog = status > 0 && status !== 401;
  update({ file, refusal: isAboutTheLog ? response?.detail : undefined });
  if (type === 'error') throw new Failed(0, 'The lab did not answer, or the file has changed since it was chosen.');
  if (status === 401) throw new Failed(status);
}
