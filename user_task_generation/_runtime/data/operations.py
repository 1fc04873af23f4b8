"""One operation of an app that holds data, compiled."""

from collections.abc import Collection, Mapping

from ..._catalog.behavior_functions import BEHAVIOR_FUNCTIONS, unknown_behavior
from ..._catalog.model import Operation
from ..._catalog.statement_model import Behavior
from ..._core.problems import TaskgenError
from ..._core.task import Json
from ..._templates.limits import TemplateError
from .interpreter import AuthorError, StatementCompiler, at_place
from .python_behaviors import run_function
from .transaction import Transaction


class CompiledOperation:
    """`hidden_names` are the shared names that an argument hides, even when it is absent."""

    def __init__(
        self, operation: Operation, compiler: StatementCompiler, shared: Collection[str]
    ) -> None:
        behavior = operation.behavior or Behavior((), None, None)
        self.hidden_names = operation.arguments.keys() & shared
        self._operation, self._function = operation, behavior.function
        self._statements = compiler.compile_all(behavior.statements)
        self._result = None
        if returns := behavior.returns:
            value = returns.expression.run
            self._result = at_place(
                returns.node, lambda call, context: call.copy_of(value(call, context))
            )

    def declared_arguments(self, arguments: Mapping[str, Json]) -> dict[str, Json]:
        """Only the declared arguments, since any other could hide a table or a variable."""
        return {name: arguments[name] for name in self._operation.arguments if name in arguments}

    def run(self, call: Transaction, arguments: dict[str, Json], now: str) -> Json:
        """The result. Raises StatementRefusal or AuthorError, and undoes nothing."""
        if self._function is not None:
            return self._run_function(self._function, call, arguments, now)
        self._statements(call, call.context)
        return self._result(call, call.context) if self._result else None

    def _run_function(
        self, name: str, call: Transaction, arguments: dict[str, Json], now: str
    ) -> Json:
        if name not in BEHAVIOR_FUNCTIONS:
            raise TaskgenError(unknown_behavior(name))
        try:
            result = run_function(BEHAVIOR_FUNCTIONS[name], arguments, call, now)
            if call.undo and self._operation.read_only:
                raise TemplateError('it changed a record, and the operation is "read_only"')
        except TemplateError as error:
            raise AuthorError(self._operation.node.member("behavior"), str(error)) from error
        return result
