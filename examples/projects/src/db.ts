// The service's tables and queries. Nothing here knows of the cache.
import knex from 'knex';

export interface Project {
  id: string;
  org_id: string;
  name: string;
  created_at: Date;
}

export interface Task {
  id: string;
  title: string;
  /** In the reader's language, if it has been translated. */
  status: string;
}

export const db = knex({ client: 'pg', connection: process.env.DATABASE_URL });

export async function createTables(): Promise<void> {
  await db.transaction(async (trx) => {
    if (await trx.schema.hasTable('projects')) return;
    await trx.schema.createTable('projects', (table) => {
      table.uuid('id').primary().defaultTo(db.fn.uuid());
      table.uuid('org_id').notNullable().index();
      table.text('name').notNullable();
      table.timestamp('created_at').notNullable().defaultTo(db.fn.now());
    });
    await trx.schema.createTable('tasks', (table) => {
      table.uuid('id').primary().defaultTo(db.fn.uuid());
      table.uuid('project_id').notNullable().references('projects.id').onDelete('cascade').index();
      table.text('title').notNullable();
      table.text('status').notNullable().defaultTo('open');
    });
    await trx.schema.createTable('labels', (table) => {
      table.text('locale');
      table.text('status');
      table.text('label').notNullable();
      table.primary(['locale', 'status']);
    });
    await trx('labels').insert({ locale: 'de', status: 'open', label: 'offen' });
  });
}

/** Two queries in one repeatable-read transaction, so that they see one state. */
export function loadProject(id: string, locale: string): Promise<(Project & { tasks: Task[] }) | undefined> {
  return db.transaction(
    async (trx) => {
      const project = await trx<Project>('projects').where({ id }).first();
      const tasks: Task[] = await trx('tasks')
        .leftJoin('labels', (on) => on.on('labels.status', 'tasks.status').andOnVal('labels.locale', locale))
        .where({ project_id: id })
        .select('id', 'title', trx.raw('coalesce(label, tasks.status) AS status'))
        .orderBy('title');
      return project && { ...project, tasks };
    },
    { isolationLevel: 'repeatable read' },
  );
}

export function listProjects(orgId: string): Promise<Pick<Project, 'id' | 'name'>[]> {
  return db<Project>('projects').where({ org_id: orgId }).select('id', 'name').orderBy('name');
}
