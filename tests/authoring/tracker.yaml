# Envelopes, nested paths, filters, three kinds of paging, references and a wrapped body.
openapi: 3.0.3
x-parts:
  - &project_id {name: projectId, in: path, required: true, schema: {type: integer}}
  - &task_body
    content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}
  - &one_task
    200:
      content:
        application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Task"}}}}
paths:
  /v1/projects:
    get:
      operationId: listProjects
      parameters:
        - {name: page, in: query, schema: {type: integer}}
        - {name: per_page, in: query, schema: {type: integer, maximum: 25, default: 10}}
        - {name: sort, in: query, schema: {type: string}}
      responses:
        200:
          content:
            application/json:
              schema:
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Project"}}
                  meta: {properties: {total: {type: integer}, has_more: {type: boolean}}}
    post:
      operationId: createProject
      requestBody:
        content:
          application/json:
            schema: {required: [project], properties: {project: {$ref: "#/components/schemas/Project"}}}
  /v1/projects/{projectId}:
    parameters: [*project_id]
    put:
      operationId: replaceProject
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}}
    delete: {operationId: deleteProject}
  /v1/projects/{projectId}/archive:
    post: {operationId: archiveProject, parameters: [*project_id]}
  /v1/projects/{projectId}/tasks:
    parameters: [*project_id]
    get:
      operationId: listTasks
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [open, doing, done, all], default: open}}
        - {name: due_before, in: query, schema: {type: string, format: date}}
        - {name: cursor, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, maximum: 3}}
      responses:
        200:
          content:
            application/json:
              schema:
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Task"}}
                  next_cursor: {type: string, nullable: true}
    post: {operationId: createTask, requestBody: *task_body, responses: *one_task}
  /v1/tasks/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getTask, responses: *one_task}
    patch: {operationId: updateTask, requestBody: *task_body, responses: *one_task}
    delete: {operationId: deleteTask}
  /v1/users:
    get:
      operationId: listUsers
      parameters:
        - {name: q, in: query, schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer}}
      responses:
        200:
          content:
            application/json:
              schema:
                type: array
                items:
                  properties:
                    id: {type: string, format: uuid}
                    name: {type: string}
                    email: {type: string, format: email}
components:
  schemas:
    Project:
      type: object
      required: [name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string}
        budget: {type: number}
        is_public: {type: boolean}
        created_at: {type: string, format: date-time, readOnly: true}
    Task:
      type: object
      properties:
        id: {type: integer, readOnly: true}
        title: {type: string}
        state: {type: string, enum: [open, doing, done]}
        due_date: {type: string, format: date}
        assigned_user_id: {type: string}
