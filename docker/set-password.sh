# The Neo4j image's entry point sources this before it starts the server, with these variables set.
# The password counts on the first start only.
install --directory --owner="$userid" --group="$groupid" /data/dbms
$neo4j_admin_cmd dbms set-initial-password -- "$FIRST_PASSWORD"
