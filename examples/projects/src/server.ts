import Fastify from 'fastify';
import { connect } from 'shelflife/cache';
import shelflife from 'shelflife/fastify';
import { createTables, db, listProjects, loadProject } from './db.js';

const app = Fastify({ logger: { level: 'warn' } });
await createTables();

// The cache: from here to the next comment, and the two imports.
const watch = { projects: ['id', 'org_id'], tasks: ['project_id'], labels: ['locale'] };
const cache = await connect({ postgres: process.env.DATABASE_URL, redis: process.env.REDIS_URL, watch });
await app.register(shelflife, { cache });
const page = cache.define('page', { ttlSeconds: 300 }, ([id, locale]: [string, string], uses) => {
  uses('projects', { id });
  uses('tasks', { project_id: id });
  uses('labels', { locale });
  return loadProject(id, locale);
});
const list = cache.define('list', { ttlSeconds: 300 }, (orgId: string, uses) => {
  uses('projects', { org_id: orgId });
  return listProjects(orgId);
});

// The routes. Reads call `get`, and writes are as they would be with no cache.
type ById = { Params: { id: string } };
const params = { type: 'object', properties: { id: { type: 'string', format: 'uuid' } } };
const querystring = { type: 'object', properties: { locale: { enum: ['en', 'de'], default: 'en' } } };
const withText = (field: string): object => ({
  params,
  body: { type: 'object', required: [field], properties: { [field]: { type: 'string' } } },
});

app.get<ById & { Querystring: { locale: string } }>(
  '/projects/:id',
  { schema: { params, querystring } },
  async ({ params, query }, reply) => (await page.get([params.id, query.locale])) ?? reply.callNotFound(),
);

app.get<ById>('/orgs/:id/projects', { schema: { params } }, ({ params }) => list.get(params.id));

app.post<ById & { Body: { name: string } }>(
  '/orgs/:id/projects',
  { schema: withText('name') },
  async ({ params, body }) => {
    const [project] = await db('projects').insert({ org_id: params.id, name: body.name }).returning('id');
    return project;
  },
);

app.patch<ById & { Body: { name: string } }>(
  '/projects/:id',
  { schema: withText('name') },
  async ({ params, body }, reply) => {
    const [project] = await db('projects').where({ id: params.id }).update({ name: body.name }).returning('id');
    return project ?? reply.callNotFound();
  },
);

app.post<ById & { Body: { title: string } }>(
  '/projects/:id/tasks',
  { schema: withText('title') },
  async ({ params, body }) => {
    const [task] = await db('tasks').insert({ project_id: params.id, title: body.title }).returning('id');
    return task;
  },
);

console.log(await app.listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 3000) }));
process.once('SIGTERM', () => app.close().then(() => Promise.all([cache.close(), db.destroy()])));
