/* Transformation coordinates: functions of earlier coordinates. One thread evaluates them, and later hands their forces
 * back by the chain rule. */
#include "forces/lambdas.h"
#include "methods/pull/geometry.h"
#include "methods/pull/operations.h"

#define TRANSFORMATION_PARAMETERS                                                                   \
  VALUE(PullSettings, settings), VALUE(Step, when), IN(PullRow, coordinates), IN(Lambdas, lambdas), \
      OUT(ExpressionNode, all_nodes), OUT(VariableState, scalars), OUT(Status, status)

KERNEL(pull_transform, TRANSFORMATION_PARAMETERS) {
  if (GLOBAL_THREAD > 0) return;
  for (int c = 0; c < settings.coordinate_count; c++) {
    GLOBAL ExpressionNode *nodes = all_nodes + coordinates[c].first_node;
    for (int n = 0; n < coordinates[c].node_count; n++) {
      GLOBAL ExpressionNode *node = nodes + n;
      if (node->operation == OPERATION_TIME) node->value = time_of(settings, status, when);
      if (node->operation == OPERATION_COORDINATE) node->value = scalars[node->operands[0]].value;
      if (node->operation > OPERATION_COORDINATE) operate(nodes, node);
      node->force = 0;
      scalars[c].value = node->value;
    }
    if (coordinates[c].node_count > 0 && !(fabs(scalars[c].value) < 1e30))
      fault_raise(status, (Fault)settings.fault, when.offset, -1);
  }
}

/* A node with no force hands on none, though its slopes may not be finite. */
KERNEL(pull_transform_back, TRANSFORMATION_PARAMETERS) {
  if (GLOBAL_THREAD > 0) return;
  for (int c = settings.coordinate_count - 1; c >= 0; c--) {
    if (coordinates[c].node_count == 0) continue;
    const PullRow row = coordinates[c];
    GLOBAL ExpressionNode *nodes = all_nodes + row.first_node;
    double slope = 0;
    pull_potential(&row, scalars[c].value, pull_reference(&row, time_of(settings, status, when)), &slope);
    scalars[c].force -= pull_stiffness(&row, lambdas, status, when) * slope;
    nodes[row.node_count - 1].force = scalars[c].force;
    for (int n = row.node_count - 1; n >= 0; n--) {
      const ExpressionNode node = nodes[n];
      if (node.operation == OPERATION_COORDINATE) scalars[node.operands[0]].force += node.force;
      for (int k = 0; k < 2 && node.operation > OPERATION_COORDINATE && node.force != 0; k++)
        nodes[node.operands[k]].force += node.force * node.slopes[k];
    }
  }
}

PROGRAM(transformation, pull_transform, pull_transform_back)
